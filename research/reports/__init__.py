"""Reports of analyses and studies, as HTML and LaTeX."""
