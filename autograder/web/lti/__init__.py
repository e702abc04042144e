"""The tool side of LTI Advantage, on PyJWT."""
