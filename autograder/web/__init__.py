"""The LTI 1.3 service: students hand in from the LMS, and the grade goes back by itself."""
