opdiff_module(fuzz PUBLIC opdiff_targets rapidcheck)
