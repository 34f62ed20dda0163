"""One module for each verb. `requests.py` says what each takes, and `dispatch.py` runs it."""
