"""The lab of emulated boards, shared by scripts/lab and the tests."""
