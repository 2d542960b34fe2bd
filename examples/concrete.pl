% For Yeh's concrete strength table, with the columns cement and water among others.

feature(water_to_cement, water / cement).
