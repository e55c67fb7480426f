from django.dispatch import Signal

# run, state (the graph's final one). Sent inside the transaction that commits the answer.
run_committed = Signal()
