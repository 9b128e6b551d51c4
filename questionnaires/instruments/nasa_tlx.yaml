scale:
  name: NASA Task Load Index
  citation: >-
    Hart, S. G., & Staveland, L. E. (1988). Development of NASA-TLX (Task Load Index): Results of empirical and
    theoretical research. In P. A. Hancock & N. Meshkati (Eds.), Human mental workload (pp. 139–183). North-Holland.
  intro: Think back to the tasks that you have just done. Choose a point on each line, or type a number.
  slider: true
  items:
    - id: mental
      name: Mental demand
      text: "**Mental demand.** How much thinking, searching and remembering did the tasks take?"
      labels: [Very little, Very much]
    - id: physical
      name: Physical demand
      text: "**Physical demand.** How much bodily activity did the tasks take?"
      labels: [Very little, Very much]
    - id: temporal
      name: Time pressure
      text: "**Time pressure.** How pressed for time did you feel?"
      labels: [Very little, Very much]
    # This line already runs from good to poor, so it is not reversed.
    - id: performance
      name: Performance
      text: "**Performance.** How well do you think you did? On this line, a low number is good."
      labels: [Very well, Very poorly]
    - id: effort
      name: Effort
      text: "**Effort.** How much did you have to exert yourself to do as well as you did?"
      labels: [Very little, Very much]
    - id: frustration
      name: Frustration
      text: "**Frustration.** How tense, put off or vexed did you feel?"
      labels: [Very little, Very much]
  scores:
    raw: {label: raw workload}
optional: [physical]
weighting:
  pairs_intro: Of each pair, choose the one that added more to your workload in these tasks.
  pair: Which added more to your workload?
