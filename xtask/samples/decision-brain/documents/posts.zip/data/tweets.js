window.YTD.tweets.part0 = [
  {"tweet": {"id": "17", "full_text": "We now have 44 customers &amp; 14 employees.", "created_at": "Sun Mar 01 10:00:00 +0000 2026"}}
]
