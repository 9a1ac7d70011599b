"""Results, seats, proofs and the gate. Each is a pure function of its arguments."""
