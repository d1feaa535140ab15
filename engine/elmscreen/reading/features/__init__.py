"""What the formats share: from arrays and sheets to subject ids, regions and features."""
