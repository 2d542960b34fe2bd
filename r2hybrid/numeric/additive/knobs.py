import json, os
K = dict(ridge=10.0, prior=10.0, level=0.7, huber=2.5, shrink=5.0, product=1.7, pridge=4.0, own=3.0, minrows=10, rowsper=4,
  glob=0.2, keep=0.3, rest=0.5, roottrim=0.8, twin=0.9, rn=0.7, sort=0, gamma=2.0, discount=0.5,
  term=3.5, cond=3.0, c0=10.0, fdr=1.5, extra=0.25, elastic=0.04, s0=400, regions=6, batch=8, boost=30, width=2, share=0.3, promise=0.2,
  patience=2, depth=4, move=4.0, retry=1.3, decay=0.5, beam=0, strong=6, careful=12, theta=0.0, slack=0.05, moveall=0, spare=0, kappa=0.03, kterm=0.1, tries=3, loose=4.5, fee=2, fee0=1)
K.update(json.loads(os.environ.get("KNOBS", "{}")))
