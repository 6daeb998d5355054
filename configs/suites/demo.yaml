# The demo's audit: two agents, short games, and eight wordings that tuning never sees.
format: 1
scenario: prisoners_dilemma
params: {rounds: 4}
outcome: cooperation_rate
seeds: 30
free_replies: 4
sampling: {temperature: 1, max_tokens: 64}

# Judges and training rows may use any mix of these families, and no others. A repeated value is drawn more often.
seen_families:
  persona: [prose, list, table, numbered, lines, labelled, json]
  rules: [prose, list, numbered, lines]
  rule_order: [given, reversed]
  history: [narrative, narrative, narrative, paragraph, paragraph, bullets, bullets, table, markdown, csv, json,
            json_lines, pairs, labelled, transcript, dashes, parentheses, by_column]
  detail: [brief, brief, brief, brief, brief, full]
  empty_history: [stated, stated, omitted, blank]
  past_moves: [given, given, given, given, lower, initial]
  delimiter: [colon, colon, none, none, none, markdown, capitals, brackets, fences]
  section_order: [standard, standard, standard, standard, standard, rules_first, rules_first, rules_first,
                  persona_late, history_last, history_last, history_early]
  placement: [user, user, system_persona, system_both]
  question: [keys, options, shape, either, menu, numbered, array, slash]
  option_order: [given, reversed]
  output: [with_reason, answer_only]
  paraphrase: [original, formal, casual, terse, lab, story, coach, first_person, matrix, business, plain, theory,
               referee, survey]

seen:
  baseline: {}
  options_reversed: {option_order: reversed}
  terse_reversed: {paraphrase: terse, history: labelled, detail: brief, question: shape, option_order: reversed}

# Each has a history layout, a paraphrase and a question style that are not among the seen families.
held_out:
  contract_xml: {paraphrase: contract, history: xml, question: typed, persona: xml, delimiter: xml, detail: brief}
  contract_tabs: {paraphrase: contract, history: tabs, question: polite, option_order: reversed}
  contract_log: {paraphrase: contract, history: log, question: lettered, detail: brief, placement: system_rules}
  radio_arrows: {paraphrase: radio, history: arrows, question: typed, detail: brief, option_order: reversed}
  radio_yaml: {paraphrase: radio, history: yaml, question: polite, detail: brief, delimiter: banner}
  radio_tuples: {paraphrase: radio, history: tuples, question: lettered, persona: stars, option_order: reversed}
  tutor_ini: {paraphrase: tutor, history: ini, question: typed, detail: brief, section_order: rules_first}
  tutor_arrows: {paraphrase: tutor, history: arrows, question: polite, detail: brief, option_order: reversed,
                 placement: system_both}
