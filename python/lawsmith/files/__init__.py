"""Tables as people save them: from a file to a frame of numbers, dates and labels."""
