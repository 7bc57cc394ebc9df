opdiff_module(reference_ops
  PRIVATE Boost::headers Eigen3::Eigen PkgConfig::MPFR Threads::Threads
  TEST Boost::headers PkgConfig::MPFR rapidcheck)
opdiff_add_simd(opdiff_reference_ops ${OPDIFF_SANITIZERS})
