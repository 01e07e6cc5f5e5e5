"""Where frames come from and results go: images, bags, data sets, result files and the built-in scenes."""
