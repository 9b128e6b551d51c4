scale:
  name: Trust Scale for Explainable AI
  citation: >-
    Hoffman, R. R., Mueller, S. T., Klein, G., & Litman, J. (2023). Measures for explainable AI: Explanation goodness,
    user satisfaction, mental models, curiosity, trust, and human-AI performance. Frontiers in Computer Science, 5, 1096257.
  intro: How far do you agree with each statement?
  items:
    - {id: item1, text: "I have faith that {system} does its job well."}
    - {id: item2, text: "I can foresee what {system} will come up with."}
    - {id: item3, text: "I can depend on {system} to be right every time."}
    - {id: item4, text: "If I go by {system}, I need not worry about wrong answers."}
    - {id: item5, text: "{System} wastes no time."}
    - {id: item6, text: "I am on my guard with {system}.", reversed: true}
    - {id: item7, text: "{System} would outdo a beginner at this task."}
    - {id: item8, text: "I enjoy making decisions with the help of {system}."}
  scores:
    score: {label: trust}
labels:
  5: [Strongly disagree, Disagree, Neither, Agree, Strongly agree]
