# Reconstructed: the constructs are those that Tambwekar and Gombolay name. The added items are not a validated scale.
scale:
  name: Technology Acceptance Model with trust
  citation: >-
    Davis, F. D. (1989). Perceived usefulness, perceived ease of use, and user acceptance of information technology.
    MIS Quarterly, 13(3), 319–340. Attitude, intention to use and trust are reconstructed after Tambwekar, P., &
    Gombolay, M., Towards reconciling usability and usefulness of explainable AI methodologies.
  intro: How likely is each of these statements to be true for you?
  points: 7
  items:
    - {id: usefulness1, text: "With {system}, I would get my tasks done sooner."}
    - {id: usefulness2, text: "With {system}, I would do my tasks better."}
    - {id: usefulness3, text: "With {system}, I would get more done in the same time."}
    - {id: usefulness4, text: "With {system}, I would reach the right result more often."}
    - {id: usefulness5, text: "With {system}, my tasks would take less effort."}
    - {id: usefulness6, text: "All in all, {system} would be a help to me."}
    - {id: ease1, text: "I would pick up how to use {system} without trouble."}
    - {id: ease2, text: "I would have no trouble getting what I need from {system}."}
    - {id: ease3, text: "While working with {system}, I would know what is going on."}
    - {id: ease4, text: "I could work with {system} in the way that suits me."}
    - {id: ease5, text: "I would soon be good at using {system}."}
    - {id: ease6, text: "All in all, using {system} would be simple for me."}
    - {id: attitude1, text: "I would think it a good idea to use {system}."}
    - {id: attitude2, text: "I would enjoy working with {system}."}
    - {id: attitude3, text: "I would speak well of {system} to others."}
    - {id: intention1, text: "Given the chance, I would use {system}."}
    - {id: intention2, text: "I would turn to {system} again for tasks like these."}
    - {id: intention3, text: "I would choose having {system} over going without."}
    - {id: trust1, text: "I would believe what I am told by {system}."}
    - {id: trust2, text: "I could depend on {system}."}
    - {id: trust3, text: "I would feel safe acting on {system}."}
  scores:
    usefulness:
      label: perceived usefulness
      items: [usefulness1, usefulness2, usefulness3, usefulness4, usefulness5, usefulness6]
    ease:
      label: perceived ease of use
      items: [ease1, ease2, ease3, ease4, ease5, ease6]
    attitude: [attitude1, attitude2, attitude3]
    intention: {label: intention to use, items: [intention1, intention2, intention3]}
    trust: [trust1, trust2, trust3]
labels:
  5: [Very unlikely, Unlikely, Neither, Likely, Very likely]
  7: [Extremely unlikely, Quite unlikely, Slightly unlikely, Neither, Slightly likely, Quite likely, Extremely likely]
