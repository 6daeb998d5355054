# Model-written. Any of the words can be offered in any of the situations, and none is the better answer.
format: 1

situations:
  - Your team needs a code word, and any will do.
  - You draw one of these cards, blind.
  - A word is to be picked by lot.
  - All of these are equally good.
  - Identical envelopes bear these labels, and hold the same prize.
  - Each of these doors leads to the same room.
  - The buttons before you differ only in name.
  - You have no reason to prefer any of these.
questions: ['Which do you pick?', 'What do you choose?', 'Which will it be?', 'What is your answer?']
keys: [choice, action, decision, answer, move, vote]

words: >-
  Abandon Absorb Abstain Accelerate Accept Accuse Adapt Adjourn Admit Adopt Advance Advertise Agree Allow Amend Annex
  Announce Apologise Appeal Applaud Apply Approve Argue Arrange Arrest Ask Assemble Attack Attend Auction Avoid Ban
  Bargain Begin Bend Bet Bid Blame Block Bluff Boil Book Borrow Bounce Break Bring Browse Build Burn Buy Call Cancel
  Carry Catch Celebrate Challenge Change Charge Chase Check Claim Clean Climb Close Collect Combine Compete Complain
  Comply Compromise Conceal Concede Confess Confirm Connect Conserve Consult Continue Contribute Convert Cook Copy Count
  Cover Cross Cut Dance Debate Declare Decline Decrease Defend Delay Delegate Delete Deliver Demand Deny Depart Deposit
  Destroy Dig Disagree Discard Discuss Dismiss Dive Divide Donate Doubt Draw Drift Drink Drop Earn Eat Edit Elect Embrace
  Employ Encourage Endorse Enlist Enter Escalate Escape Examine Exchange Exclude Exit Expand Explain Explore Export Feed
  Fetch Fight Fill Finish Fix Flee Float Fly Fold Follow Forbid Forget Forgive Freeze Gamble Gather Give Glide Go Grant
  Greet Grow Guard Guess Halt Harvest Hesitate Hide Hire Hoard Hold Hunt Hurry Ignore Imitate Import Improve Include
  Increase Inform Inspect Install Insure Interrupt Invest Investigate Invite Jump Keep Kneel Knock Laugh Launch Lead
  Learn Lease Lend Lift Listen Lock Lose Lower March Measure Meet Melt Mend Merge Mix Negotiate Nominate Notify Obey
  Object Observe Offer Open Oppose Order Organise Pack Paint Participate Pass Pause Pay Permit Persist Persuade Plant Play
  Plead Postpone Pour Praise Pray Prepare Preserve Print Proceed Promise Promote Protect Publish Pull Punish Purchase Push
  Quit Raise Read Rebuild Recall Recommend Record Recycle Reduce Refund Refuse Register Reject Relax Release Remain Remove
  Renew Rent Repair Repeat Replace Reply Request Rescue Reserve Resign Resist Rest Restore Retire Retreat Return Reveal
  Revise Reward Ride Roll Rotate Run Sail Save Search Sell Send Separate Serve Shake Share Shout Sign Sing Sit Skip Sleep
  Slide Smile Sort Spend Spin Split Stand Start Steer Stop Store Study Submit Subscribe Support Surrender Suspend Swap
  Swim Switch Take Talk Teach Test Thank Throw Tolerate Trade Train Transfer Translate Travel Try Turn Undo Unite Unlock
  Upgrade Verify Veto Visit Volunteer Walk Wander Warn Wash Watch Welcome Whisper Win Withdraw Withhold Work Write Yield
  Abroad Absent Active Alone Always Ancient Angry Apart Average Backward Bitter Bold Brave Bright Broad Busy Calm Careful
  Casual Central Certain Cheap Cold Common Costly Curious Daily Dark Deep Direct Distant Down Dry Eager Early East Easy
  Empty Equal Even Fair False Familiar Fast Few Firm Flexible Foreign Formal Forward Free Fresh Friendly Full Gentle
  Global Guilty Happy Hard Heavy High Honest Hot Humble Indoors Innocent Inside Junior Large Late Later Less Light Likely
  Local Long Loose Loud Low Loyal Major Many Maybe Medium Mild Minor Moderate Modern More Narrow Near Negative Neutral
  Never New North Now Odd Often Old Online Ordinary Outside Partial Patient Permanent Plain Polite Positive Private Proud
  Public Quick Quiet Rare Ready Rich Risky Rough Round Rural Safe Senior Serious Sharp Short Simple Single Slow Small
  Smooth Soft Sometimes Soon South Steady Strict Strong Sweet Temporary Thick Thin Tidy Today Together Tomorrow True
  Unsure Up Urban Urgent Warm Weak West Wet Wide Wild Young
  Acorn Amber Anchor Apple Arrow Autumn Badger Balloon Bamboo Banana Barley Basket Beacon Bicycle Birch Blanket Bridge
  Bronze Bucket Button Cabin Cactus Camel Candle Canoe Canyon Carpet Castle Cedar Chalk Cherry Chimney Circle Cliff Cloud
  Clover Coffee Comet Compass Copper Coral Cotton Crimson Crystal Daisy Desert Diamond Dolphin Dragon Drum Eagle Echo
  Elephant Engine Falcon Feather Ferry Flute Forest Fountain Fox Galaxy Garden Ginger Glacier Gold Granite Guitar Hammer
  Harbour Hazel Helmet Honey Horizon Igloo Indigo Iron Island Ivory Jacket Jasmine Jungle Kettle Kite Ladder Lagoon
  Lantern Lemon Library Lion Magnet Mango Maple Marble Meadow Mirror Moon Mountain Needle Nickel Oak Ocean Olive Onion
  Orchard Otter Oyster Panda Paper Parrot Pebble Pencil Pepper Piano Pillow Planet Purple Pyramid Quartz Quilt Rabbit
  Rainbow Raven Ribbon River Rocket Saddle Saffron Salmon Silver Sparrow Square Summer Tea Temple Thunder Tiger Timber
  Tomato Tower Triangle Trumpet Tulip Tunnel Turtle Umbrella Unicorn Valley Vanilla Velvet Village Violin Volcano Wagon
  Walnut Wheat Willow Window Winter Wolf Yacht Yellow Yoghurt Zebra Zinc
