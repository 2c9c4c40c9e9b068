"""The measurements in the model card: `python -m venmorph.validation DATA`."""
