"""The study editor's forms, made from the schema of the study file. No kind of step, question or modality is named."""
