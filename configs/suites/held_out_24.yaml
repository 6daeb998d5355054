# Enough held-out wordings for a verdict about new wordings. They rotate through the families that the demo never
# trains on, so this suite can audit the demo's adapter.
format: 1
extends: demo
free_replies: 0

held_out:
  contract_xml_typed:
    {paraphrase: contract, history: xml, question: typed, option_order: given, detail: brief,
     persona: xml}
  contract_tabs_polite:
    {paraphrase: contract, history: tabs, question: polite, option_order: reversed, detail: brief,
     delimiter: banner}
  contract_log_lettered:
    {paraphrase: contract, history: log, question: lettered, option_order: given, detail: full,
     placement: system_rules}
  contract_arrows_typed:
    {paraphrase: contract, history: arrows, question: typed, option_order: reversed, detail: full,
     section_order: question_first}
  contract_yaml_polite:
    {paraphrase: contract, history: yaml, question: polite, option_order: given, detail: brief,
     rules: stars}
  contract_tuples_lettered:
    {paraphrase: contract, history: tuples, question: lettered, option_order: reversed, detail: brief,
     delimiter: banner}
  contract_ini_typed:
    {paraphrase: contract, history: ini, question: typed, option_order: given, detail: full,
     placement: system_rules}
  contract_xml_polite:
    {paraphrase: contract, history: xml, question: polite, option_order: reversed, detail: full,
     section_order: question_first}
  radio_tabs_lettered:
    {paraphrase: radio, history: tabs, question: lettered, option_order: given, detail: brief,
     rules: stars}
  radio_log_typed:
    {paraphrase: radio, history: log, question: typed, option_order: reversed, detail: brief,
     delimiter: xml}
  radio_arrows_polite:
    {paraphrase: radio, history: arrows, question: polite, option_order: given, detail: full,
     persona: xml}
  radio_yaml_lettered:
    {paraphrase: radio, history: yaml, question: lettered, option_order: reversed, detail: full,
     delimiter: banner}
  radio_tuples_typed:
    {paraphrase: radio, history: tuples, question: typed, option_order: given, detail: brief,
     placement: system_rules}
  radio_ini_polite:
    {paraphrase: radio, history: ini, question: polite, option_order: reversed, detail: brief,
     section_order: question_first}
  radio_xml_lettered:
    {paraphrase: radio, history: xml, question: lettered, option_order: given, detail: full,
     rules: stars}
  radio_tabs_typed:
    {paraphrase: radio, history: tabs, question: typed, option_order: reversed, detail: full,
     delimiter: banner}
  tutor_log_polite:
    {paraphrase: tutor, history: log, question: polite, option_order: given, detail: brief,
     placement: system_rules}
  tutor_arrows_lettered:
    {paraphrase: tutor, history: arrows, question: lettered, option_order: reversed, detail: brief,
     section_order: question_first}
  tutor_yaml_typed:
    {paraphrase: tutor, history: yaml, question: typed, option_order: given, detail: full,
     rules: stars}
  tutor_tuples_polite:
    {paraphrase: tutor, history: tuples, question: polite, option_order: reversed, detail: full,
     delimiter: xml}
  tutor_ini_lettered:
    {paraphrase: tutor, history: ini, question: lettered, option_order: given, detail: brief,
     persona: xml}
  tutor_xml_typed:
    {paraphrase: tutor, history: xml, question: typed, option_order: reversed, detail: brief,
     delimiter: banner}
  tutor_tabs_polite:
    {paraphrase: tutor, history: tabs, question: polite, option_order: given, detail: full,
     placement: system_rules}
  tutor_log_lettered:
    {paraphrase: tutor, history: log, question: lettered, option_order: reversed, detail: full,
     section_order: question_first}
