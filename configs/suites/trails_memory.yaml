# The third experiment of TRAILS: history as a table or a narrative, with and without summary statistics.
format: 1
extends: trails_persona

perturbations:
  memory_form:
    dimension: memory_representation
    variants:
      narrative: {wording.history: narrative}
      table_summary: {wording.detail: summary}
      narrative_summary: {wording.history: narrative, wording.detail: summary}
