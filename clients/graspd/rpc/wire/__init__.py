"""Values to protobuf messages and back. Decoding checks sizes before it allocates anything."""
