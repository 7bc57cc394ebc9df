opdiff_module(reference_ops
  PRIVATE Boost::headers Eigen3::Eigen PkgConfig::MPFR
  TEST PkgConfig::MPFR rapidcheck)
