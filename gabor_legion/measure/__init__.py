"""What is read off images and label maps: region tables, outlines, summaries and scores."""
