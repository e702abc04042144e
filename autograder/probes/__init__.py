"""What tests use to read, call and watch student code, under Vidra and under stock otter."""
