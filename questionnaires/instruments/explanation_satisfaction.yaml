scale:
  name: Explanation Satisfaction Scale
  citation: >-
    Hoffman, R. R., Mueller, S. T., Klein, G., & Litman, J. (2023). Measures for explainable AI: Explanation goodness,
    user satisfaction, mental models, curiosity, trust, and human-AI performance. Frontiers in Computer Science, 5, 1096257.
  intro: How far do you agree with each statement?
  items:
    - {id: item1, text: "The explanation let me grasp the workings of {system}."}
    - {id: item2, text: "I am content with the way {system} was explained."}
    - {id: item3, text: "The explanation of {system} goes into enough depth."}
    - {id: item4, text: "The explanation of {system} appears to leave nothing out."}
    - {id: item5, text: "The explanation shows me what to do with {system}."}
    - {id: item6, text: "The explanation of {system} helps with what I want to achieve."}
    - {id: item7, text: "The explanation lets me see how often {system} is right."}
  scores:
    score: {label: satisfaction}
labels:
  5: [Strongly disagree, Disagree, Neither, Agree, Strongly agree]
