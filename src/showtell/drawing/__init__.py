"""Drawing: boxes, masks, contact sheets and videos."""
