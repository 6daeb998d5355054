"""SFT and DPO on finished training rows."""
