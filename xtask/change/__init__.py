"""`check`: what of a branch's change its tests vouch for."""
