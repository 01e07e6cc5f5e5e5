"""What `track` stores and `check` reads back."""
