"""streamtm in Python: `TopicModel`, what it takes and what it returns."""
