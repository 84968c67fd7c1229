return made_before()
