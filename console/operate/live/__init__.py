"""What pages show without a reload: the state that is pushed, and the websocket that pushes it."""
