"""The `constituency_parser` component."""
