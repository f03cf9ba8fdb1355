"""The pipeline, and the commands that wire it up."""
