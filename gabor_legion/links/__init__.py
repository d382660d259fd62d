"""Which neighbouring oscillators excite one another: the paper's angle link, or link adaptation."""
