"""Plans in a browser. This package needs the `view` extra.

The page's controls and the planning loop both change one `Desk`, and the page draws whatever `State` that holds:

    reels or a live camera ─► feeds ─► planning ─► desk ◄─► page ─► panel (words) and scene (clouds, viewpoint)
"""
