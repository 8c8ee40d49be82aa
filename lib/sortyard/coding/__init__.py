"""From a model's scores to codes that can be acted on."""
