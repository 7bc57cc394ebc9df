#pragma once

#include <array>
#include <optional>
#include <string_view>

namespace opdiff {

// The integer arithmetic of one TFLite runtime. See docs/profiles.md.
enum class Profile { kLitert, kLitertOptimized, kXnnpack, kTflite214, kTflm, kCmsisNn };

constexpr std::array kProfiles{Profile::kLitert,  Profile::kLitertOptimized,
                               Profile::kXnnpack, Profile::kTflite214,
                               Profile::kTflm,    Profile::kCmsisNn};
constexpr std::array<std::string_view, kProfiles.size()> kProfileNames{
    "litert", "litert-optimized", "xnnpack", "tflite-2.14", "tflm", "cmsis-nn"};

constexpr std::string_view name_of(Profile profile) {
  return kProfileNames.at(static_cast<size_t>(profile));
}

constexpr std::optional<Profile> profile_named(std::string_view name) {
  for (const Profile profile : kProfiles) {
    if (name_of(profile) == name) return profile;
  }
  return std::nullopt;
}

constexpr bool is_micro(Profile profile) {
  return profile == Profile::kTflm || profile == Profile::kCmsisNn;
}

}  // namespace opdiff
