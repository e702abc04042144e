"""How objects pass between the tests and student code: data by value, the rest as handles."""
