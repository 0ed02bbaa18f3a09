"""The photo library, as the server offers it: listings, thumbnails and the search."""
