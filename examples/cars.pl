% Background knowledge for auto_mpg.csv.

feature(power_to_weight, horsepower / weight).
feature(log(A), log(A)) :- attribute(A, numeric).
concept(imported, [origin in [europe, japan]]).
forbid(condition(model_year)).
forbid(rule(Conditions)) :- memberchk(weight > _, Conditions), memberchk(origin in _, Conditions).
known_rule([cylinders =< 4, imported]).
