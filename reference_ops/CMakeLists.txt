opdiff_module(reference_ops
  PRIVATE Boost::headers Eigen3::Eigen PkgConfig::MPFR
  TEST Boost::headers PkgConfig::MPFR rapidcheck)
