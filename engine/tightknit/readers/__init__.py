"""Files and Python objects in; graphs and tables out."""
