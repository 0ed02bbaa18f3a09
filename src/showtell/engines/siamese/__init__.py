"""The method of Medjkoune, Armetta, Lefort and Duffner (2017): see docs/papers/2017.md."""
