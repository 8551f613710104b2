"""What people are shown beside an episode: reasons, advice, what-ifs and other players' games."""
