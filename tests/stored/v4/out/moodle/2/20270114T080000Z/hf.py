q1_reason = "C"
q2_reason = "A"