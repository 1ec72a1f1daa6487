"""From replies to joint counts: every parser reads each reply, and equal outcomes are counted together."""
