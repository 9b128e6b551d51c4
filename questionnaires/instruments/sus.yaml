scale:
  name: System Usability Scale
  citation: >-
    Brooke, J. (1996). SUS: A “quick and dirty” usability scale. In P. W. Jordan, B. Thomas, B. A. Weerdmeester, &
    I. L. McClelland (Eds.), Usability evaluation in industry (pp. 189–194). Taylor & Francis.
  intro: How far do you agree with each statement?
  items:
    - {id: item1, text: "I would be glad to use {system} often."}
    - {id: item2, text: "{System} is more complicated than it needs to be.", reversed: true}
    - {id: item3, text: "Using {system} was simple."}
    - {id: item4, text: "I could not use {system} without an expert's help.", reversed: true}
    - {id: item5, text: "The parts of {system} fit together well."}
    - {id: item6, text: "{System} too often works one way here and another way there.", reversed: true}
    - {id: item7, text: "Most people would get the hang of {system} in no time."}
    - {id: item8, text: "Working with {system} was clumsy.", reversed: true}
    - {id: item9, text: "I was sure of myself while using {system}."}
    - {id: item10, text: "There was much to learn before I could start with {system}.", reversed: true}
  scores:
    score: {label: usability, method: percent}
labels:
  5: [Strongly disagree, Disagree, Neither, Agree, Strongly agree]
