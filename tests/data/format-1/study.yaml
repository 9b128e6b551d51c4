format: 1
slug: kept
title: A study of format 1
factors: {group: [control, treatment]}
within: {round: [first, second]}
assignment: {method: blocks, stratify_by: hand, target: 20}
recruitment: {panel: prolific, codes: {completed: DONE}}
url_parameters: [wave]
quality:
  exclude: [{reason: Inattentive, when: {attention_failed: {at_least: 1}}}]
flow:
  - {id: consent, kind: consent, text: Terms, ticks: [{id: quote, text: You may quote me.}]}
  - id: about
    kind: page
    questions:
      - {id: hand, type: choice, prompt: Hand, options: [left, right], shuffle: true}
      - {id: age, type: number, prompt: Age, min: 0, max: 120, screen_out: {below: 18}}
      - {id: owns, type: multiple_choice, prompt: Owns, options: [watch, phone], none: none}
      - {id: rate, type: matrix, prompt: Rate, rows: [clear, short]}
      - {id: order, type: ranking, prompt: Rank, options: [a, b, c]}
      - {id: check, type: likert, prompt: Choose 2., attention_check: true, correct: 2}
      - {id: said, type: text, prompt: Say}
  - id: rules
    kind: comprehension
    questions: [{id: red, type: choice, prompt: Red means, options: [stop, go], correct: stop}]
  - id: sum
    kind: task
    repeat: {factor: round, order: latin_square}
    max_seconds: 60
    confidence: 4
    show: [{text: A hint., when: {group: treatment}}]
    questions: [{id: total, type: number, prompt: 2 + 3, correct: 5}]
  - id: cases
    kind: advice
    items: items.csv
    options: [yes, no]
    timing: {control: after_first, treatment: on_request}
    sample: 2
    bonus: 0.1
    show: [{modality: attribution}]
  - {id: tlx, kind: instrument, instrument: nasa_tlx}
analysis:
  - {compare: effectiveness, by: group}
coding:
  - {id: tone, questions: [said], codes: [{id: kind}]}
