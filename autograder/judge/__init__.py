"""The confined process that runs an assignment's tests against one submission, and decides."""
