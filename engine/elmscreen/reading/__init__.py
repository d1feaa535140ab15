"""From users' files to a cohort.

`sources` lists the files, and `outputs` picks one for each scan. The modules in `formats` parse
them, with the help of `text` and `features`. `assemble` then adds what `labels` makes of the label
table. Every problem on the way goes to one `log`.
"""
